<!--
  What the helper process and its clients say to each other, over peer-to-peer D-Bus. gdbus-codegen
  makes both ends from this file. They come from one build, so nothing here is a public interface.

  The helper answers calls in order. protocol.h packs the structs, and a descriptor of -1 is none.
  A recipe names a user's filter by its handle, which is its address in the client; and the
  data of a value by its key.
-->
<node>
  <interface name="org.kernlens.Remote">

    <!-- Stops the work that was asked for so far. It alone does not wait for its turn. -->
    <method name="Cancel">
      <annotation name="org.kernlens.AtOnce" value="true"/>
    </method>

    <!-- How far the running call has come. -->
    <signal name="Progress">
      <arg name="fraction" type="d"/>
    </signal>

    <!-- Devices. Both calls load the OpenCL drivers. -->

    <method name="ListDevices">
      <arg name="devices" type="a(ssb)" direction="out"/>
    </method>

    <method name="DescribeDevices">
      <arg name="text" type="s" direction="out"/>
    </method>

    <!-- Under auto, one of these three says how the GPU's start has ended. -->
    <signal name="GpuReady"/>
    <signal name="GpuMissing"/>
    <signal name="GpuFailed">
      <arg name="notice" type="s"/>
    </signal>

    <!-- Users' filters. The text and files of each travel only once, as a packed source. -->

    <method name="AddFilter">
      <annotation name="org.gtk.GDBus.C.UnixFD" value="true"/>
      <arg name="handle" type="t"/>
      <arg name="source" type="h"/>
    </method>

    <method name="DropFilter">
      <arg name="handle" type="t"/>
    </method>

    <!-- So does the data of a value, such as a picture's file. -->

    <method name="AddData">
      <annotation name="org.gtk.GDBus.C.UnixFD" value="true"/>
      <arg name="name" type="ay"/>
      <arg name="bytes" type="h"/>
    </method>

    <method name="DropData">
      <arg name="key" type="t"/>
    </method>

    <!-- Has the driver compile a filter. -->
    <method name="BuildFilter">
      <arg name="handle" type="t"/>
      <arg name="diagnostics" type="a(iiiis)" direction="out"/>
    </method>

    <!-- The open image. With no file, it is the sample. -->

    <method name="Open">
      <annotation name="org.gtk.GDBus.C.UnixFD" value="true"/>
      <arg name="file" type="h"/>
      <arg name="width" type="i" direction="out"/>
      <arg name="height" type="i" direction="out"/>
      <arg name="format" type="i" direction="out"/>
      <arg name="origin" type="(iibb)" direction="out"/>
      <arg name="notice" type="s" direction="out"/>
    </method>

    <method name="Render">
      <annotation name="org.gtk.GDBus.C.UnixFD" value="true"/>
      <arg name="recipe" type="a(sta(ddddtb)dbib)"/>
      <arg name="view" type="(iidddb)"/>
      <arg name="mode" type="i"/>
      <arg name="first" type="b"/>
      <arg name="memory" type="h"/>
      <arg name="frame" type="(iibbdddib)" direction="out"/>
      <arg name="device" type="(ssb)" direction="out"/>
      <arg name="journal" type="(a(usdiibd)a(ussb)ay)" direction="out"/>
      <arg name="step_times" type="(ad)" direction="out"/>
    </method>

    <!-- A first frame is slow to come, so the image without the filters has been drawn into the
         same memory, kl_frame_room_bytes() further on. -->
    <signal name="StandIn">
      <arg name="frame" type="(iibbdddib)"/>
    </signal>

    <method name="Thumbnails">
      <arg name="recipes" type="aa(sta(ddddtb)dbib)"/> <!-- the looks, and last the stack -->
      <arg name="width" type="i"/>
      <arg name="height" type="i"/>
      <arg name="pictures" type="a(iiay)" direction="out"/>
    </method>

    <!-- Of the recipe's result. The kind is a KlProbeKind, and only some have a point,
         or unsettled values. -->
    <method name="Probe">
      <arg name="recipe" type="a(sta(ddddtb)dbib)"/>
      <arg name="kind" type="i"/>
      <arg name="x" type="d"/>
      <arg name="y" type="d"/>
      <arg name="unsettled" type="u"/>
      <arg name="findings" type="(ay)" direction="out"/>
    </method>

    <method name="MeasureFilters">
      <arg name="recipe" type="a(sta(ddddtb)dbib)"/>
      <arg name="backend" type="s"/>
      <arg name="runs" type="i"/>
      <arg name="check" type="b"/>
      <arg name="result" type="(dddbdb)" direction="out"/>
    </method>

    <!-- These two study one filter. Their recipes are those of KlStudied. -->

    <method name="Inspect">
      <arg name="recipes" type="aa(sta(ddddtb)dbib)"/>
      <arg name="backend" type="s"/>
      <arg name="x" type="d"/>
      <arg name="y" type="d"/>
      <arg name="journal" type="(a(usdiibd)a(ussb)ay)" direction="out"/>
    </method>

    <method name="Lap">
      <arg name="recipes" type="aa(sta(ddddtb)dbib)"/>
      <arg name="backend" type="s"/>
      <arg name="group_width" type="i"/>
      <arg name="group_height" type="i"/>
      <arg name="journal" type="(a(usdiibd)a(ussb)ay)" direction="out"/>
      <arg name="device" type="(ssb)" direction="out"/>
      <arg name="copy_gb_per_s" type="d" direction="out"/>
      <arg name="difference" type="d" direction="out"/>
      <arg name="map" type="(iiay)" direction="out"/>
    </method>

    <!-- The size of the file that an export would write. -->
    <method name="Estimate">
      <arg name="recipe" type="a(sta(ddddtb)dbib)"/>
      <arg name="format" type="s"/>
      <arg name="options" type="(iib)"/>
      <arg name="size_bytes" type="t" direction="out"/>
    </method>

    <!-- These need no open image. -->

    <!-- A small picture of a file's result. From then on, the helper lets other processes go first. -->
    <method name="Glance">
      <arg name="recipe" type="a(sta(ddddtb)dbib)"/>
      <arg name="path" type="ay"/>
      <arg name="width" type="i"/>
      <arg name="height" type="i"/>
      <arg name="picture" type="(iiay)" direction="out"/>
    </method>

    <!-- With no file, it is the sample. The result goes to the path, unless there is a png. -->
    <method name="Export">
      <annotation name="org.gtk.GDBus.C.UnixFD" value="true"/>
      <arg name="recipe" type="a(sta(ddddtb)dbib)"/>
      <arg name="file" type="h"/>
      <arg name="path" type="ay"/>
      <arg name="png" type="h"/>
      <arg name="options" type="(iib)"/>
      <arg name="left_out" type="(us)" direction="out"/>
    </method>

    <method name="ExportFiles">
      <arg name="recipes" type="aa(sta(ddddtb)dbib)"/>
      <arg name="inputs" type="aay"/>
      <arg name="outputs" type="aay"/>
      <arg name="options" type="(iib)"/>
    </method>

    <!-- For each of those files, in order. The failure is empty if it was written. -->
    <signal name="FileDone">
      <arg name="cancelled" type="b"/>
      <arg name="failure" type="s"/>
      <arg name="left_out" type="(us)"/>
    </signal>

    <!-- The export goes on in the same helper, on the CPU. -->
    <signal name="FellBack">
      <arg name="notice" type="s"/>
    </signal>

    <!-- Digits. With no file, the model is the bundled one. -->

    <method name="LoadModel">
      <annotation name="org.gtk.GDBus.C.UnixFD" value="true"/>
      <arg name="file" type="h"/>
      <arg name="folder" type="ay"/>
      <arg name="range" type="i"/>
    </method>

    <method name="OpenDigit">
      <annotation name="org.gtk.GDBus.C.UnixFD" value="true"/>
      <arg name="file" type="h"/>
      <arg name="side" type="i"/>
      <arg name="picture" type="(iiay)" direction="out"/>
    </method>

    <!-- The boxes of a picture's places are in the pixels that OpenDigit gave. What was seen and the
         layers are of the place that is shown: the wanted one if it exists, or else the newest. -->
    <method name="Classify">
      <arg name="strokes" type="aad"/>
      <arg name="of_picture" type="b"/>
      <arg name="wanted" type="i"/>
      <arg name="with_maps" type="b"/>
      <arg name="number" type="(iay)" direction="out"/>
      <arg name="shown" type="i" direction="out"/>
      <arg name="seen" type="(iiiay)" direction="out"/>
      <arg name="layers" type="a(iiiay)" direction="out"/>
      <arg name="cost" type="(ddd)" direction="out"/>
      <arg name="device" type="(ssb)" direction="out"/>
    </method>

    <method name="Explain">
      <arg name="seen" type="(iiiay)"/>
      <arg name="heat" type="(ay)" direction="out"/>
    </method>

    <method name="MeasureDigits">
      <arg name="batch" type="i"/>
      <arg name="backend" type="s"/>
      <arg name="runs" type="i"/>
      <arg name="check" type="b"/>
      <arg name="result" type="(dddbdb)" direction="out"/>
    </method>
  </interface>
</node>
