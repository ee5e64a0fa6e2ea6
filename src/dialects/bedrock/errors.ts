import type { ErrorFormat } from '../scripting/errors.js';
import { awsException } from '../scripting/frames.js';

export const bedrockErrors: ErrorFormat = {
  rows: {
    'rate-limit': [429, 'ThrottlingException', 'Too many requests, please wait before trying again.'],
    overloaded: [503, 'ServiceUnavailableException', 'Bedrock is unable to process your request.'],
    'server-error': [500, 'InternalServerException', 'The system encountered an unexpected error during processing.'],
    unauthorized: [403, 'UnrecognizedClientException', 'The security token included in the request is invalid.'],
    'context-length': [400, 'ValidationException', 'Input is too long for requested model.'],
  },
  body: ([, , message]) => ({ message }),
  headers: ([, name]) => ({ 'x-amzn-errortype': name }),
  inStream: (message) => awsException('modelStreamErrorException', message),
};
