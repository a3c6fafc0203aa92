<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/kernlens/Kernlens">
    <file>comparison-view.ui</file>
    <file>dial.ui</file>
    <file>digits-page.ui</file>
    <file>editor/editor-pane.ui</file>
    <file>export-dialog.ui</file>
    <file>filter-card.ui</file>
    <file>filter-selector.ui</file>
    <file>filter-tile.ui</file>
    <file>image-view.ui</file>
    <file>kernel-times.ui</file>
    <file>param-row.ui</file>
    <file>stack-panel.ui</file>
    <file>status-panel.ui</file>
    <file>timing-row.ui</file>
    <file>window.ui</file>
    <file>style.css</file>
    <file alias="languages/mfg.lang">editor/mfg.lang</file>
    <file>templates/color.mfg</file>
    <file>templates/neighbors.mfg</file>
    <file>templates/rgb.cl</file>
    <file>templates/rgba.cl</file>
    <file alias="icons/scalable/apps/org.kernlens.Kernlens.svg">icons/org.kernlens.Kernlens.svg</file>
  </gresource>
</gresources>
