<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/kernlens/kernels">
    <file>digits/common.cl</file>
    <file>digits/ink.cl</file>
    <file>digits/strokes.cl</file>
    <file>filters/box-blur.cl</file>
    <file>filters/gaussian.cl</file>
    <file>filters/orient.cl</file>
    <file>filters/common.cl</file>
    <file>filters/point.cl</file>
    <file>filters/resize.cl</file>
  </gresource>
</gresources>
