<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/kernlens">
    <file>models/digits.onnx</file>
    <file>models/upscale.onnx</file>
  </gresource>
</gresources>
