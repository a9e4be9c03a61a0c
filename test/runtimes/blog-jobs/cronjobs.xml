<?xml version="1.0" encoding="UTF-8"?>
<data>
  <import>
    <cronjob name="digest">
      <classpath>digest.js</classpath>
      <description>Mails the new posts</description>
      <expression>0 * * * *</expression>
    </cronjob>
  </import>
</data>
