<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/kernlens/kernels">
    <file>digits/common.cl</file>
    <file>digits/ink.cl</file>
    <file>digits/levels.cl</file>
    <file>digits/scores.cl</file>
    <file>digits/strokes.cl</file>
    <file>filters/box-blur.cl</file>
    <file>filters/colour-table.cl</file>
    <file>filters/gaussian.cl</file>
    <file>filters/orient.cl</file>
    <file>filters/common.cl</file>
    <file>filters/point.cl</file>
    <file>filters/resize.cl</file>
    <file>layouts/convert.cl</file>
    <file>model/convert.cl</file>
    <file>nn/common.cl</file>
    <file>nn/conv-transpose.cl</file>
    <file>nn/conv.cl</file>
    <file>nn/elements.cl</file>
    <file>nn/matmul.cl</file>
    <file>nn/move.cl</file>
    <file>nn/pool.cl</file>
    <file>nn/reduce.cl</file>
    <file>nn/resize.cl</file>
  </gresource>
</gresources>
