// A long-lived web server that knows nothing of Reprise.
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { checkout } from './agent.js';

const PAGE = `<!doctype html>
<form><input aria-label="Question" name="question"> <button>Ask</button></form>
<output></output>
<script>
  document.forms[0].onsubmit = async (event) => {
    event.preventDefault();
    const reply = await fetch('/ask', { method: 'POST', body: event.target.question.value });
    document.querySelector('output').textContent = await reply.text();
  };
</script>`;

createServer(async (request, response) => {
  if (request.url === '/ask') response.end(await checkout(await text(request)));
  else response.setHeader('content-type', 'text/html').end(PAGE);
}).listen(process.env.PORT ?? 3000, '127.0.0.1');
