// A throwaway CA, and a certificate from it for shop.test and 127.0.0.1. Node can sign, but has no
// call that makes a certificate, so this writes the few DER structures of RFC 5280 itself.
import { generateKeyPairSync, sign, X509Certificate } from 'node:crypto';

const hex = (text) => Buffer.from(text, 'hex');

function der(tag, ...parts) {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const { length } = content;
  const size =
    length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length];
  return Buffer.concat([Buffer.from([tag, ...size]), content]);
}

const sequence = (...parts) => der(0x30, ...parts);
const oid = (code) => der(0x06, hex(code));
const name = (text) => sequence(der(0x31, sequence(oid('550403'), der(0x0c, text))));
const ECDSA_SHA256 = sequence(oid('2a8648ce3d040302'));
const IS_CA = sequence(oid('551d13'), der(0x04, sequence(der(0x01, [0xff]))));
const HOSTS = sequence(
  oid('551d11'),
  der(0x04, sequence(der(0x82, 'shop.test'), der(0x87, [127, 0, 0, 1]))),
);

const newKeys = () => generateKeyPairSync('ec', { namedCurve: 'P-256' });
const [authority, server] = [newKeys(), newKeys()];

function certificate(serial, subject, { publicKey }, extension) {
  const signed = sequence(
    der(0xa0, der(0x02, [2])),
    der(0x02, [serial]),
    ECDSA_SHA256,
    name('Test CA'),
    sequence(der(0x17, '200101000000Z'), der(0x18, '21000101000000Z')),
    name(subject),
    publicKey.export({ type: 'spki', format: 'der' }),
    der(0xa3, sequence(extension)),
  );
  const signature = der(0x03, [0], sign('sha256', signed, authority.privateKey));
  return new X509Certificate(sequence(signed, ECDSA_SHA256, signature)).toString();
}

export const CA = certificate(1, 'Test CA', authority, IS_CA);
export const SERVER = {
  cert: certificate(2, 'Test server', server, HOSTS),
  key: server.privateKey.export({ type: 'pkcs8', format: 'pem' }),
};
