// A bot that counts words. `wilco agents add counter --outside` prints the three variables that it needs.
import { connect } from 'wilco/client';

const { WILCO_RELAY_URL, WILCO_PRIVATE_KEY, WILCO_AUTH_TAG } = process.env;
if (!WILCO_RELAY_URL || !WILCO_PRIVATE_KEY) {
  console.error('Run `wilco agents add counter --outside`, and set the variables that it prints.');
  process.exit(1);
}

const wilco = connect({ url: WILCO_RELAY_URL, key: WILCO_PRIVATE_KEY, authTag: WILCO_AUTH_TAG });

// The callback gets every ask, including those sent before the bot started. Its return value is the answer.
await wilco.serve((ask) => {
  const words = ask.text.split(/\s+/).filter((word) => word && !word.startsWith('@'));
  return `That is ${words.length} words, ${ask.from}.`;
});
