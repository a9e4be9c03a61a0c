const LITERAL = '"(?:[^"\\n]|"")*"';
const OPTION_EXPLICIT = /^((?:\s|'.*\n|rem\b.*\n)*)option[ \t]+explicit\b[ \t]*:?/i;
/** A comment, string constant, string or `WScript.Quit`. Nothing in a comment is taken for code. */
const TOKEN = new RegExp(
  `'.*|\\brem\\b.*|^[ \\t]*(?:(?:public|private)[ \\t]+)?const[ \\t]+(\\w+)[ \\t]*=[ \\t]*(${LITERAL})(?![ \\t]*,)` +
    `|(${LITERAL})|(?<![.\\w])((?:wscript|wsh)\\.quit)\\b`,
  'gim',
);
const NOT_ASCII = /[^\0-\x7f]/;

/**
 * Gives a script its `ScriptQ` object, in one line above it. Text never enters the source,
 * but is read from a UTF-16 file. With `asciiOnly` so are the script's own strings, for Wine reads
 * source in the locale's code page and has neither ChrW nor Execute.
 *
 * The source reads `input` from `<script>.in`. It echoes to `<script>.out`, and leaves
 * `<script>.started` and `<script>.finished`, since hosts exit with 0 after a script error.
 */
export function wrapVbScript(script: string, args: unknown[], asciiOnly: boolean) {
  const texts: string[] = [];
  const refer = (text: string) => `VisitcronText(${texts.push(text) - 1})`;
  const values = args.map((value) => {
    if (value === null || value === undefined) return 'Null';
    if (typeof value === 'boolean' || typeof value === 'number') return String(value);
    return refer(typeof value === 'string' ? value : JSON.stringify(value));
  });

  const plain = script.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const body = plain
    .replace(OPTION_EXPLICIT, '$1')
    .replace(TOKEN, (token, constant?: string, value?: string, other?: string, quit?: string) => {
      if (quit) return 'VisitcronFinish().Quit';
      const literal = value ?? other ?? '';
      if (!asciiOnly || !NOT_ASCII.test(literal)) return token;
      const text = refer(literal.slice(1, -1).replaceAll('""', '"'));
      return constant ? `Dim ${constant} : ${constant} = ${text}` : text;
    });

  const source = `${OPTION_EXPLICIT.test(plain) ? 'Option Explicit : ' : ''}\
Dim ScriptQ, VisitcronOut, VisitcronText(${texts.length}) : VisitcronStart
${body}

VisitcronFinish
Sub VisitcronStart
  Dim files, input
  Set files = CreateObject("Scripting.FileSystemObject")
  Set input = files.OpenTextFile(WScript.ScriptFullName & ".in", 1, False, -1)
${texts.map((text, i) => `  VisitcronText(${i}) = ${text ? `input.Read(${text.length})` : '""'}`).join('\n')}
  input.Close
  Set VisitcronOut = files.CreateTextFile(WScript.ScriptFullName & ".out", True, True)
  Set ScriptQ = New VisitcronScriptQ
  ScriptQ.JobArguments = Array(${values.join(', ')})
  VisitcronMark ".started"
End Sub
Sub VisitcronMark(ending)
  Dim files, mark
  Set files = CreateObject("Scripting.FileSystemObject")
  Set mark = files.CreateTextFile(WScript.ScriptFullName & ending)
  mark.Close
End Sub
Function VisitcronFinish
  VisitcronMark ".finished"
  Set VisitcronFinish = WScript
End Function
Class VisitcronScriptQ
  Public JobArguments
  Public Sub Echo(text)
    VisitcronOut.Write text & vbLf
  End Sub
End Class
`;
  return { source: source.replaceAll('\n', '\r\n'), input: texts.join('') };
}
