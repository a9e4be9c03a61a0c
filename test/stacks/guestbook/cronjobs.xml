<?xml version="1.0" encoding="UTF-8"?>
<data>
  <import>
    <cronjob name="prune">
      <classpath>lib/prune.js</classpath>
      <description>Gästebuch aufräumen</description>
      <expression>@yearly</expression>
      <canbeedited>1</canbeedited>
    </cronjob>
  </import>
</data>
