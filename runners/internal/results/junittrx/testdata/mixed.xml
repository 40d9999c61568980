<?xml version="1.0" encoding="UTF-8"?>
<!-- The header's totals are wrong on purpose. -->
<testsuites tests="1" failures="0">
  <testsuite name="acme.QueueTest" tests="1" failures="0">
    <properties><property name="note" value="a > b"/></properties>
    <testcase classname="acme.QueueTest" name="requeues" time="1,200.5">
      <system-out><![CDATA[<testcase name="printed"><failure/></testcase>]]></system-out>
    </testcase>
    <testcase classname="acme.QueueTest" name="delays" time="0.25">
      <failure type="java.lang.AssertionError" message="café arrived early">java.lang.AssertionError: café arrived early
	at org.junit.Assert.fail(Assert.java:89)
	at acme.support.Poll.until(Poll.java:12)
	at app//acme.QueueTest.delays(QueueTest.java:41)</failure>
    </testcase>
    <testcase classname="acme.QueueTest" name="rejects"><skipped message="no dead-letter queue"/></testcase>
    <testsuite name="inner">
      <testcase classname="" name="bare"/>
    </testsuite>
  </testsuite>
</testsuites>
