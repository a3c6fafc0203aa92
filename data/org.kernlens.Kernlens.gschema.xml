<?xml version="1.0" encoding="UTF-8"?>
<schemalist gettext-domain="kernlens">
  <schema id="org.kernlens.Kernlens" path="/org/kernlens/Kernlens/">
    <key name="window-width" type="i">
      <range min="1" max="32767"/>
      <default>1280</default>
      <summary>The width of the window while it is not maximized</summary>
    </key>
    <key name="window-height" type="i">
      <range min="1" max="32767"/>
      <default>820</default>
      <summary>The height of the window while it is not maximized</summary>
    </key>
    <key name="window-maximized" type="b">
      <default>false</default>
      <summary>Whether the window is maximized</summary>
    </key>
    <key name="show-histogram" type="b">
      <default>true</default>
      <summary>Whether the sidebar shows the histogram</summary>
    </key>
    <key name="backend" type="s">
      <choices>
        <choice value="auto"/>
        <choice value="reference"/>
        <choice value="cpu"/>
        <choice value="opencl"/>
      </choices>
      <default>"auto"</default>
      <summary>Where the window runs its filters</summary>
      <description>The option --backend overrides this for one start.</description>
    </key>
    <key name="opencl-device" type="s">
      <default>""</default>
      <summary>The name of the device, if the backend is "opencl"</summary>
      <description>Devices are remembered by name, since their numbers change with the drivers.</description>
    </key>
    <key name="opencl-device-twin" type="u">
      <default>0</default>
      <summary>Which of the devices of that name is meant, from 0</summary>
    </key>
    <key name="export-format" type="s">
      <default>""</default>
      <summary>The extension of the format to export in, or nothing for that of the original</summary>
    </key>
    <key name="export-quality" type="i">
      <range min="1" max="100"/>
      <default>92</default>
      <summary>The quality of an export in a lossy format</summary>
      <description>The default gives way to an original of higher quality, unless it was chosen.</description>
    </key>
    <key name="export-quality-chosen" type="b">
      <default>false</default>
      <summary>Whether that quality was chosen</summary>
    </key>
    <key name="export-metadata" type="b">
      <default>true</default>
      <summary>Whether an export keeps credits, captions and the camera's settings</summary>
    </key>
    <key name="export-location" type="b">
      <default>false</default>
      <summary>Whether it also keeps the location, serial numbers and the camera's owner</summary>
    </key>
    <key name="recent-files" type="as">
      <default>[]</default>
      <summary>The addresses of the images that were opened last, the newest first</summary>
    </key>
  </schema>
</schemalist>
