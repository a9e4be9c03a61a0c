<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE data SYSTEM "../../cronjobs.dtd">
<data>
  <import>
    <cronjob name="minute-report">
      <classpath>jobs/minute-report.mjs</classpath>
      <description>Reports on every minute, also those with no visitor</description>
      <startminute>*</startminute>
      <starthour>*</starthour>
      <startdom>*</startdom>
      <startmonth>*</startmonth>
      <startdow>*</startdow>
      <execmultiple>1</execmultiple>
      <canbeedited>1</canbeedited>
      <canbedisabled>1</canbedisabled>
    </cronjob>
  </import>
</data>
