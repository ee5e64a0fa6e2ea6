// Commands for `reprise run`.

/** Runs `source` as a module, in which `say(text, fields)` makes a chat call and swallows any error. */
export const script = (source) => [
  process.execPath,
  '--input-type=module',
  '-e',
  `const say = (content, fields, url = process.env.OPENAI_BASE_URL) =>
    fetch(url + '/chat/completions', {
      method: 'POST',
      headers: { 'content-type': 'application/json', authorization: 'Bearer ' + process.env.OPENAI_API_KEY },
      body: JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content }], ...fields }),
    }).then((reply) => reply.text(), String);
  ${source}`,
];

export const saying = (text) => script(`console.log(await say(${JSON.stringify(text)}))`);
