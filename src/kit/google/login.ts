import { GoogleAuth } from 'google-auth-library';
import { messageOf, RepriseError } from '../../core/error.js';
import type { Environment, Headers } from '../../core/exchange.js';
import { hasGoogleLogin } from '../../upstream/cloud-logins.js';

function noCredentials(why: string): RepriseError {
  const advice =
    'Where Reprise starts, run gcloud auth application-default login, or set GOOGLE_APPLICATION_CREDENTIALS.';
  return new RepriseError(
    'no_credentials',
    `This request has to go live, but its client sent no login for Vertex AI, and Reprise has none: ${why}. ${advice}`,
  );
}

/** The user's Application Default Credentials. */
export class GoogleLogin {
  readonly #auth: GoogleAuth;

  constructor(private readonly env: Environment) {
    this.#auth = new GoogleAuth({
      scopes: 'https://www.googleapis.com/auth/cloud-platform',
      // Given here, as they may come from a .env file.
      keyFilename: env.GOOGLE_APPLICATION_CREDENTIALS,
      projectId: env.GOOGLE_CLOUD_PROJECT,
    });
  }

  async headers(): Promise<Headers> {
    // With nothing to find, the search would end at the metadata address.
    if (!hasGoogleLogin(this.env)) throw noCredentials('there are no credentials');
    const headers = await this.#auth.getRequestHeaders().catch((error) => {
      throw noCredentials(messageOf(error).replace(/\.$/, ''));
    });
    return Object.fromEntries(headers);
  }
}
