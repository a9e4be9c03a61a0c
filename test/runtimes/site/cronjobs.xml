<?xml version="1.0" encoding="UTF-8"?>
<data>
  <import>
    <cronjob name="tidy">
      <classpath>jobs/tidy.mjs</classpath>
      <description>Räumt auf</description>
      <expression>0 * * * *</expression>
    </cronjob>
  </import>
</data>
