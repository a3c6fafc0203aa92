<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/kernlens/Kernlens">
    <file>digits/digits-page.ui</file>
    <file>editor/editor-pane.ui</file>
    <file>export/batch-dialog.ui</file>
    <file>export/export-dialog.ui</file>
    <file>export/export-options.ui</file>
    <file>export/offer.ui</file>
    <file>export/task-bar.ui</file>
    <file>help/shortcuts.ui</file>
    <file>params/curve-editor.ui</file>
    <file>params/dial.ui</file>
    <file>params/param-row.ui</file>
    <file>stack/curve-panel.ui</file>
    <file>stack/filter-card.ui</file>
    <file>stack/filter-selector.ui</file>
    <file>stack/filter-tile.ui</file>
    <file>stack/mask-panel.ui</file>
    <file>stack/mix-panel.ui</file>
    <file>stack/stack-panel.ui</file>
    <file>timings/comparison-view.ui</file>
    <file>timings/kernel-times.ui</file>
    <file>timings/status-panel.ui</file>
    <file>timings/timing-row.ui</file>
    <file>view/image-view.ui</file>
    <file>view/picture-area.ui</file>
    <file>view/picture-notice.ui</file>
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
