export interface SnippetOptions {
  /** For a page whose Content-Security-Policy asks for one. */
  nonce?: string;
}

/** HTML that makes a browser call the beacon at `url` once, and keep quiet if that fails. */
export function beaconSnippet(url: string, { nonce }: SnippetOptions = {}): string {
  if (typeof url !== 'string' || url === '') {
    throw new TypeError('beaconSnippet takes the path or URL of the beacon route');
  }
  if (nonce !== undefined && !/^[\w+/=-]+$/.test(nonce)) {
    throw new TypeError('The "nonce" of beaconSnippet must be base64 text');
  }
  // With "<" escaped, nothing in the address can end the element.
  const address = JSON.stringify(url).replaceAll('<', '\\u003c');
  const call = `fetch(${address},{cache:"no-store",mode:"no-cors",keepalive:true}).catch(()=>{})`;
  return `<script${nonce === undefined ? '' : ` nonce="${nonce}"`}>${call}</script>`;
}
