/** The light and the dark theme. */
export const COLOURS = `
:root {
  color-scheme: light dark;
  --page: #f4f5f8;
  --card: #fff;
  --soft: #f0f2f7;
  --line: #dfe2ea;
  --edge: #868da0;
  --text: #1a1f2e;
  --dim: #565e72;
  --accent: #2f50c8;
  --on-accent: #fff;
  --good: #15703c;
  --good-bg: #e2f5e9;
  --bad: #b8202e;
  --bad-bg: #fdeaec;
  --warn: #865000;
  --warn-bg: #fdf0d3;
  --amber: #c77700;
  --info: #5b3cc4;
  --info-bg: #eeeafd;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #101319;
    --card: #191d27;
    --soft: #222735;
    --line: #2e3445;
    --edge: #6d768d;
    --text: #e7eaf2;
    --dim: #a3abbf;
    --accent: #93abff;
    --on-accent: #101319;
    --good: #68d397;
    --good-bg: #153022;
    --bad: #ff9099;
    --bad-bg: #3b1b21;
    --warn: #f2c060;
    --warn-bg: #372b10;
    --amber: #f2c060;
    --info: #bfadff;
    --info-bg: #2b2450;
  }
}
`;
