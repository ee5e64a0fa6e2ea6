import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import type { Environment } from '../core/exchange.js';

// What the clouds' SDKs would find, told from variables and files alone: asking the SDKs would reach the network.

function textOf(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

const homeOf = (env: Environment): string => env.HOME || env.USERPROFILE || homedir();
const firmware = (name: string): string => textOf(`/sys/class/dmi/id/${name}`);

export function awsFiles(env: Environment): { filepath: string; configFilepath: string } {
  const file = (given: string | undefined, name: string): string =>
    given?.replace(/^~(?=[/\\])/, () => homeOf(env)) || path.join(homeOf(env), '.aws', name);
  return {
    filepath: file(env.AWS_SHARED_CREDENTIALS_FILE, 'credentials'),
    configFilepath: file(env.AWS_CONFIG_FILE, 'config'),
  };
}

export const namedAwsProfile = (env: Environment): string | undefined => env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE;

/** The lines of the profile in use, from both files. */
function awsProfile(env: Environment): string {
  const sections = Object.values(awsFiles(env)).flatMap((file) => textOf(file).split(/^\s*(?=\[)/m));
  const name = namedAwsProfile(env) || 'default';
  return sections.filter((text) => /^\[\s*(?:profile\s+)?["']?(.*?)["']?\s*\]/.exec(text)?.[1] === name).join('\n');
}

export const awsRegion = (env: Environment): string | undefined =>
  env.AWS_REGION || env.AWS_DEFAULT_REGION || /^region\s*=\s*([\w-]+)/m.exec(awsProfile(env))?.[1];

/** True if the SDKs have a source of credentials other than the key variables. */
export function hasAwsLogin(env: Environment): boolean {
  const sources = ['WEB_IDENTITY_TOKEN_FILE', 'CONTAINER_CREDENTIALS_RELATIVE_URI', 'CONTAINER_CREDENTIALS_FULL_URI'];
  if (namedAwsProfile(env) || sources.some((name) => env[`AWS_${name}`])) return true;
  if (/^\s*(?:aws_access_key_id|sso_\w+|role_arn|credential_process|login_session)\s*[=:]/im.test(awsProfile(env)))
    return true;
  if (/^true$/i.test(env.AWS_EC2_METADATA_DISABLED ?? '')) return false;
  return !!env.AWS_EC2_METADATA_SERVICE_ENDPOINT || /amazon/i.test(firmware('sys_vendor') + firmware('bios_version'));
}

/** True if there are Application Default Credentials, or a metadata server that may give some. */
export function hasGoogleLogin(env: Environment): boolean {
  const metadata = env.GCE_METADATA_HOST || env.GCE_METADATA_IP || env.GCE_METADATA_ROOT;
  const isOurs = `${env.REPRISE_URL}/`.startsWith(`http://${metadata}/`);
  if (env.GOOGLE_APPLICATION_CREDENTIALS || (metadata && !isOurs)) return true;
  const folders = [env.CLOUDSDK_CONFIG, path.join(env.APPDATA || path.join(homeOf(env), '.config'), 'gcloud')];
  if (folders.some((folder) => folder && textOf(path.join(folder, 'application_default_credentials.json'))))
    return true;
  if (isOurs || env.METADATA_SERVER_DETECTION === 'none') return false;
  return !!(env.K_SERVICE || env.CLOUD_RUN_JOB || env.FUNCTION_NAME) || /Google/.test(firmware('product_name'));
}
