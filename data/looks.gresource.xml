<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/kernlens">
    <file>looks/vivid.json</file>
    <file>looks/golden-hour.json</file>
    <file>looks/cool-morning.json</file>
    <file>looks/soft-portrait.json</file>
    <file>looks/cinema.json</file>
    <file>looks/faded-film.json</file>
    <file>looks/silver.json</file>
    <file>looks/old-print.json</file>
  </gresource>
</gresources>
