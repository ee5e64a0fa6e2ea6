// Other services have paths like a model API's, such as `/surveys/1/responses`. The body tells them apart.
import { at, type Json, textAt } from '../core/json.js';

export type BodyShape = (body: Json | undefined) => boolean;
export const hasAny = (body: Json | undefined, ...fields: string[]): boolean =>
  fields.some((field) => at(body, field) !== undefined);
export const hasModel: BodyShape = (body) => textAt(body, 'model') !== undefined;
const hasMessages: BodyShape = (body) => textAt(body, 'messages', 0, 'role') !== undefined;
export const isChat: BodyShape = (body) => hasMessages(body) || (hasModel(body) && hasAny(body, 'messages', 'prompt'));
