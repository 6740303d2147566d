<?xml version="1.0" encoding="UTF-8"?>
<!--
A Fast DDS profile under which a node receives by UDP and never through shared memory. After SIGKILL, Fast DDS 2.14's
shared memory can leave a restarted node deaf or hung: github.com/eProsima/Fast-DDS/issues/5053.
FASTDDS_BUILTIN_TRANSPORTS would not do, since a discovery range of LOCALHOST overrides it.
-->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="opaque_udp" is_default_profile="true">
    <rtps>
      <defaultUnicastLocatorList>
        <locator><udpv4/></locator>
      </defaultUnicastLocatorList>
    </rtps>
  </participant>
</profiles>
