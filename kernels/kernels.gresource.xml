<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/kernlens/kernels">
    <file>box-blur.cl</file>
    <file>gaussian.cl</file>
    <file>orient.cl</file>
    <file>pixel.cl</file>
    <file>point.cl</file>
    <file>resize.cl</file>
  </gresource>
</gresources>
