version: 1
decisions:
  - {id: s3, rule: gap, old: "-0.3", keep: true, note: inverted bands}
  - {id: s4, column: gap, old: "33.7", set: "3.37"}
  - {id: s4, column: twice, old: "67.4", set: "6.74"}
  - {fingerprint: 38a10628d62511a4-1, drop: true}
