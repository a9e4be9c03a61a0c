<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE data SYSTEM "../../../../cronjobs.dtd">
<data>
  <import>
    <cronjob>
      <classpath>lib/system/cronjob/PruneCronjob.class.php</classpath>
      <description>Removes guestbook entries after an hour</description>
      <startminute>*/2</startminute>
      <starthour>*</starthour>
      <startdom>*</startdom>
      <startmonth>*</startmonth>
      <startdow>*</startdow>
      <execmultiple>0</execmultiple>
      <canbeedited>1</canbeedited>
      <canbedisabled>0</canbedisabled>
    </cronjob>
  </import>
</data>
