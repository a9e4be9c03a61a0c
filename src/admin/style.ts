import { FORM_STYLE } from './forms/style.js';

const BASE = `
:root{color-scheme:light dark;--page:#f4f5f8;--card:#fff;--soft:#f0f2f7;--line:#dfe2ea;--edge:#868da0;--text:#1a1f2e;--dim:#565e72;--accent:#2f50c8;--on-accent:#fff;--good:#15703c;--good-bg:#e2f5e9;--bad:#b8202e;--bad-bg:#fdeaec;--warn:#865000;--warn-bg:#fdf0d3;--amber:#c77700;--info:#5b3cc4;--info-bg:#eeeafd}
@media(prefers-color-scheme:dark){:root{--page:#101319;--card:#191d27;--soft:#222735;--line:#2e3445;--edge:#6d768d;--text:#e7eaf2;--dim:#a3abbf;--accent:#93abff;--on-accent:#101319;--good:#68d397;--good-bg:#153022;--bad:#ff9099;--bad-bg:#3b1b21;--warn:#f2c060;--warn-bg:#372b10;--amber:#f2c060;--info:#bfadff;--info-bg:#2b2450}}
*{box-sizing:border-box}
body{container-type:inline-size;min-height:100vh;margin:0;background:var(--page);color:var(--text);font:.9375rem/1.45 system-ui,-apple-system,"Segoe UI",Roboto,sans-serif;overflow-wrap:anywhere}
h1,h2,h3,p,dl,dd,ul,ol{margin:0;padding:0}
h1{font-size:1.5rem;letter-spacing:-.01em}h2,.card>legend{font-size:1.05rem;font-weight:700}h3{font-size:.95rem;margin:1rem 0 .4rem}
a{color:var(--accent);text-underline-offset:.15em}
small{display:block;color:var(--dim);font-size:.85rem;font-weight:400}
code,pre,textarea{font:.85rem/1.5 ui-monospace,Menlo,Consolas,monospace}
code{background:var(--soft);padding:.1em .35em;border-radius:4px}
pre{margin:0;padding:.75rem;background:var(--soft);border-radius:8px;white-space:pre-wrap}
time{font-variant-numeric:tabular-nums}
:focus-visible{outline:2px solid var(--accent);outline-offset:2px}:is(main,.notice):focus-visible{outline:0}
.error{color:var(--bad)}.aside,footer{color:var(--dim);font-size:.85rem}.card .aside{margin-top:.75rem}
.unseen,.skip:not(:focus){position:absolute;width:1px;height:1px;overflow:hidden;clip-path:inset(50%);white-space:nowrap}
header{background:var(--card);border-bottom:1px solid var(--line)}
.bar,main,footer{max-width:74rem;margin:auto;padding:0 1.25rem}
.bar{display:flex;flex-wrap:wrap;align-items:center;gap:0 2rem}
.brand{display:flex;gap:.5rem;align-items:center;font-weight:700;color:inherit;text-decoration:none}.brand svg{width:24px;flex:none}
.bar nav{display:flex;flex-wrap:wrap}.bar nav a{white-space:nowrap}.bar nav a{padding:.9rem .9rem .8rem;color:var(--dim);text-decoration:none;font-weight:600;border-bottom:2px solid transparent;outline-offset:-4px}
.bar nav a:hover,.bar nav [aria-current]{color:var(--text)}.bar nav [aria-current]{border-color:var(--accent)}
main{display:grid;grid-template-columns:minmax(0,1fr);gap:1rem;padding-block:1.25rem 1rem}footer{padding-bottom:2rem}`;

const PARTS = `
.heading{display:flex;flex-wrap:wrap;justify-content:space-between;align-items:center;gap:.5rem 1rem}
.card{background:var(--card);border:1px solid var(--line);border-radius:12px;padding:1rem 1.15rem;min-width:0}.flush{padding:0}
.card>h2,.card>.heading{margin-bottom:.5rem}.columns .heading{min-height:2rem}
.columns{display:grid;grid-template-columns:1fr 1fr;gap:1rem}
.empty{text-align:center;padding:3rem 1.5rem}.empty p{color:var(--dim);max-width:34rem;margin:auto}
.tiles{display:grid;grid-template-columns:repeat(4,1fr);gap:1rem}.tiles dt{color:var(--dim);font-size:.85rem}
.tiles strong{font-size:1.3rem}.tiles a{color:inherit}.tiles strong a{text-decoration:none}.tiles a:hover{text-decoration:underline}
.tiles .good strong{color:var(--good)}.tiles .bad strong{color:var(--bad)}
.badge{display:inline-block;padding:.05rem .55rem;border-radius:1rem;font-size:.8rem;font-weight:600;white-space:nowrap;background:var(--soft);color:var(--dim)}
${['good', 'bad', 'warn', 'info'].map((tone) => `:is(.badge,.notice).${tone}{background:var(--${tone}-bg);color:var(--${tone})}`).join('')}
.notice{display:flex;justify-content:space-between;align-items:center;gap:1rem;padding:.7rem 1.15rem;border:1px solid;border-radius:12px}.notice a{color:inherit;flex:none}
.problems li{display:grid;grid-template-columns:6.5rem 1fr;gap:.15rem .5rem;padding:.3rem 0}.problems a{white-space:nowrap}.problems p>span{margin-right:.4rem}
.facts>div{display:grid;grid-template-columns:11rem 1fr;gap:.75rem;padding:.4rem 0;border-top:1px solid var(--line)}.facts dt{color:var(--dim)}.override{color:var(--warn);font-size:.85rem}.none{color:var(--dim)}.reveal{margin-top:.75rem}
table{width:100%;border-collapse:collapse}th,td{padding:.65rem .75rem;text-align:left;vertical-align:top}td{overflow-wrap:break-word}
tr>:first-child{padding-left:1.15rem}tr>:last-child{padding-right:1.15rem}
thead th{color:var(--dim);font-size:.8rem;white-space:nowrap}tbody tr{border-top:1px solid var(--line)}tbody th{font-weight:600;width:30%}
tbody th a,.row a,.quiet{text-decoration:none}tbody th a:hover,.row a:hover{text-decoration:underline}td time{white-space:nowrap}
progress{display:block;width:100%;max-width:12rem;accent-color:var(--info)}
.advance{margin-top:.15rem}.steps{list-style:none}.steps li{display:flex;flex-wrap:wrap;gap:0 .25rem;padding:.1rem 0}.steps li>span{min-width:5.25rem}
.buttons{display:flex;flex-wrap:wrap;gap:.4rem;align-items:center;justify-content:end}.lock{flex-basis:100%;text-align:right}
table[aria-label=Jobs] .wide{width:16.5rem}
button,.button{display:inline-block;padding:.45rem .9rem;border:1px solid var(--line);border-radius:8px;background:var(--card);color:var(--text);font:inherit;font-weight:600;text-decoration:none;white-space:nowrap;cursor:pointer;box-shadow:0 1px 1px #0001}
tbody :is(button,.button),.card .heading :is(button,.button){padding:.25rem .6rem;font-size:.85rem}
button:hover,.button:hover{border-color:var(--edge)}.primary{background:var(--accent);border-color:var(--accent);color:var(--on-accent)}.danger{color:var(--bad)}
button:disabled{opacity:.55;cursor:not-allowed;border:1px dashed var(--edge);box-shadow:none}
.confirm{margin-top:.75rem}.confirm :is(p,.field){margin:.5rem 0}
.remedies{justify-content:start;align-items:start;margin-top:.5rem}.remedies .confirm{margin:0}.remedies p{font-weight:400}
.buttons .confirm{margin:0}.buttons:has(>.confirm[open]){align-items:start}.buttons:has(>.confirm[open])>form{display:none}
.facts code{display:inline-block;padding-block:0}.buttons .confirm p{max-width:22rem;font-weight:400}
table[aria-label=Tasks] .wide{width:14rem}table[aria-label="By handler"] tbody tr>*{padding-block:.4rem}
#live{display:flex;flex-wrap:wrap;align-items:center;gap:0 .75rem;min-height:1.75rem;margin-block:-.5rem;color:var(--dim);font-size:.85rem}
#live button{padding:.15rem 0;border:0;background:none;box-shadow:none;color:var(--accent);font-weight:400;text-decoration:underline}#live [hidden]{display:none}
td .confirm,main>.heading .confirm{text-align:right}
.pager{display:flex;flex-wrap:wrap;gap:.5rem;align-items:center}.pager span{margin-right:auto;color:var(--dim)}
.tabs{display:flex;flex-wrap:wrap;gap:.25rem}.tabs a{padding:.35rem .75rem;border-radius:8px;color:var(--dim);text-decoration:none;border:1px solid transparent}
.tabs a:hover{color:var(--text)}.tabs [aria-current]{background:var(--card);border-color:var(--edge);color:var(--text);font-weight:600}.card .tabs a{font-size:.85rem;padding:.25rem .6rem}`;

const FILTERS = `
.filters{display:flex;flex-wrap:wrap;gap:.5rem;align-items:end}.filters>input{flex:0 1 20rem}.filters .field{flex:0 1 13rem;min-width:0}.filters button{height:2.5rem}`;

const TIMELINE = `
.row{display:grid;grid-template-columns:16rem minmax(0,1fr);gap:0 1rem;border-bottom:1px solid var(--line)}.row>div{padding:.3rem 0}.row a{font-weight:600}.row small{font-size:.8rem}
.timeline svg{overflow:visible}.row>svg{width:100%;height:0;min-height:100%}.axis>svg{height:22px}
.axis text{fill:var(--dim);font-size:12px;text-anchor:middle}.axis .now{fill:var(--accent);font-weight:700}
.grid{stroke:var(--line)}line.now{stroke:var(--accent);stroke-width:1.5}.future{fill:var(--soft)}.unkept{stroke:var(--line);stroke-width:6}.wait{stroke:var(--amber);stroke-width:1.5;stroke-dasharray:2 2}
.timeline path{stroke:var(--card);stroke-width:2;paint-order:stroke}.timeline .ok{fill:var(--good);stroke:none;opacity:.7}.timeline .coming{fill:var(--soft);stroke:var(--edge)}
.dropped{fill:var(--dim)}.late{fill:var(--amber)}.caught,.suspended{fill:var(--info)}.running{fill:var(--accent)}.failed{fill:var(--bad)}
.legend{display:flex;flex-wrap:wrap;gap:.25rem 1.1rem;margin-top:.75rem;color:var(--dim);font-size:.85rem}.legend li{display:flex;gap:.35rem;align-items:center}.legend svg{width:15px}`;

/** By the body's width and not the window's, so that larger text counts as less room. */
const NARROW = `
@container(max-width:58rem){
.tiles{grid-template-columns:1fr 1fr;gap:.6rem}.columns{grid-template-columns:1fr}
thead{display:none}table,tbody{display:block}tbody tr{display:grid;grid-template-columns:1fr 1fr;gap:.5rem 1rem;padding:.85rem 1rem}tbody tr:first-child{border:0}
tbody tr>:nth-child(n){padding:0;min-width:0}tbody th,table[aria-label=Jobs] .wide{grid-column:1/-1;width:auto}td time{white-space:normal}
table[aria-label=Jobs] [data-label=Schedule],[data-label=Progress]{grid-column:1/-1}[data-label=Progress]{order:1}table[aria-label=Runs] tbody tr{grid-template-columns:1fr 1fr 1fr}table[aria-label=Runs] [data-label=When]{grid-column:span 2}
td[data-label]::before{content:attr(data-label);display:block;color:var(--dim);font-size:.75rem}
table[aria-label="By handler"] tbody tr{grid-template-columns:repeat(auto-fit,minmax(3.5rem,1fr));gap:.15rem .5rem}table[aria-label="By handler"] tbody tr>*{padding:0}
table[aria-label=Tasks] .wide{width:auto}[data-label=Limit]{grid-column:1/-1}[data-label=Limit]:has(.none){display:none}
.buttons{justify-content:start}.lock,td .confirm,main>.heading .confirm{text-align:left}tbody :is(button,.button){padding:.5rem .85rem}}
@container(max-width:40rem){
.bar,main,footer{padding-inline:.75rem}.brand{padding-top:.7rem}.bar nav{width:100%}.bar nav a{flex:1 1 auto;text-align:center;padding-inline:.3rem}
.card:not(.flush){padding-inline:.9rem}.tiles strong{font-size:1.1rem}input,select,textarea{font-size:1rem}
.row,.problems li{grid-template-columns:minmax(0,1fr)}.row>svg{height:26px;min-height:0}.axis text{font-size:11px}.axis .near{display:none}
.row .ok{transform:scale(.6,.9)}.row .coming{transform:scale(.65);fill:var(--edge);stroke:none}.row>div{padding-top:.6rem}
.facts>div{grid-template-columns:7rem 1fr}.facts>div:has(.steps){display:block}.filters>input,.filters .field{flex:1 1 40%}.tabs a{padding-inline:.25rem}main>.heading>.tabs{width:100%}main>.heading>.tabs a{flex:1 1 auto;text-align:center}.tabs b{display:block}}
@container(max-width:17rem){
.bar,main,footer{padding-inline:.4rem}.card:not(.flush),.notice,tbody tr{padding-inline:.5rem}.notice{flex-wrap:wrap}
.tiles,.facts>div,table[aria-label] tbody tr{grid-template-columns:minmax(0,1fr)}.facts>div{gap:0}table[aria-label] tbody tr>:nth-child(n){grid-column:auto}
button,.button,.badge,.problems a{white-space:normal}#preview time{min-width:0}.filters>input,.filters .field{flex-basis:100%}.bar nav a{flex-basis:45%;padding-block:.4rem}}`;

export const STYLE = BASE + PARTS + FORM_STYLE + FILTERS + TIMELINE + NARROW;
