/** One zstd frame with one stored block. Node 20 cannot compress to zstd. */
export function zstd(bytes) {
  const head = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x38, 0, 0, 0]);
  head.writeUIntLE(bytes.length * 8 + 1, 6, 3);
  return Buffer.concat([head, bytes]);
}
