// Parts of patterns for what stands between a label's name and its value.

export const QUOTE = /(?:\\{0,7}["'`])?/.source;
/** After a name: the rest of a `name` and `value` pair or of a subscript, or a type in C or Go. */
const AFTER_NAME = `${QUOTE},?(?:\\s|\\\\n){0,40}${QUOTE}value|${QUOTE}\\]|%5[Dd]|\\[\\d{0,3}\\]| string`;
export const ASSIGNMENT = `(?:${AFTER_NAME})?${QUOTE}[ \\t]{0,40}(?:[:?]=|:|=>|={1,3})`;
export const ASSIGNS = `${ASSIGNMENT}[ \\t]{0,40}${QUOTE}`;
const TYPE_NAME = /(?:&(?:'static )?)?(?:str|string|bytes|list|[A-Z][\w.]{0,30})/.source;
const TYPE_REST = /(?:[[<][\w., |]{1,30}[\]>]|\[\]|\?)?(?: ?\| ?\w{1,12})?/.source;
/** As in `: str`, `: Optional[str]`, `: str | None` and `: &'static str`. */
export const TYPE = `: ?${TYPE_NAME}${TYPE_REST}`;
export const ATTRIBUTES = /(?: [\w:]{1,30}=[^<>]{0,300})?/.source;

export const CURL_USER = /(?:-u|--user)[ =]?\\?["']?[\w.@-]{0,80}:/.source;
/** A user and a password as a pair, as in `auth=("ana", "…")` and `BasicAuth(user, "…")`. */
export const AFTER_USER = `${QUOTE} ?[:=]? ?[([]${QUOTE}[\\w.@-]{1,80}${QUOTE}, ?\\\\{0,7}["']`;

/** A type that wraps a string, as `SecretStr(` does. `GetItem(` takes a name. */
const CLASS = /\b(?!Get|Load|Find|Read|Fetch|Lookup)[A-Z]\w{0,30}(?:(?:::|\.)(?:new|from|of))?/.source;
const WRAPPER = `(?:new )?(?:[a-z]{1,20}\\.)?(?:${CLASS}|\\[\\]byte)\\(`;
export const BREAK = /[ \t]{0,8}(?:(?:\r?\n|\\n)[ \t]{0,40}){1,3}/.source;
/** What may stand between a label and its value. */
export const OPENINGS = [
  `(?:${WRAPPER}|[([])?(?:${BREAK}| )?(?:[bfru]|br|rb|@)?(?:\\\\{0,7}["']){1,3}`, // a string in code
  `(?:(?<=[: ])[|>][-+]?|\\\\)?${BREAK}(?:\`{3}[a-z]{0,10}${BREAK}|- )?${QUOTE}`, // the next line
  ` {0,60}\\| {0,60}${QUOTE}`, // a table's next cell
];

const VERB = /(?: (?:for|of|to)(?: [\w.@-]{1,30}){1,3})? (?:is|was|provided)(?: now)?:?/.source;
/** From the noun to the value, as in "API key provided: ", "the password for ana is " and "**Access token:** ". */
export const TO_VALUE = `\\*{0,2}(${VERB}|(?: for [\\w.@-]{1,30})?:| to)?\\*{0,2} \\*{0,2}${QUOTE}`;

export function matchAt(pattern: RegExp, text: string, start: number): RegExpExecArray | null {
  pattern.lastIndex = start;
  return pattern.exec(text);
}
