import OpenAI from 'openai';

const openai = new OpenAI();
const COUPONS = { SAVE10: 10, HALF: 50 };
const SYSTEM = 'You work at the checkout of a shop. Look a coupon up before you apply it.';
const tools = [
  {
    type: 'function',
    function: {
      name: 'lookup_coupon',
      description: 'Look up a coupon',
      parameters: { type: 'object', properties: { code: { type: 'string' } }, required: ['code'] },
    },
  },
];

export async function checkout(question) {
  const messages = [
    { role: 'system', content: SYSTEM },
    { role: 'user', content: question },
  ];
  try {
    for (;;) {
      const { message } = (await openai.chat.completions.create({ model: 'scripted', messages, tools })).choices[0];
      if (!message.tool_calls) return message.content;
      messages.push(message);
      for (const call of message.tool_calls) {
        const percent = COUPONS[JSON.parse(call.function.arguments).code] ?? null;
        messages.push({ role: 'tool', tool_call_id: call.id, content: JSON.stringify({ percent }) });
      }
    }
  } catch {
    // Like many agents, it hides errors. A miss fails the test all the same.
    return 'Sorry, please try again later.';
  }
}
