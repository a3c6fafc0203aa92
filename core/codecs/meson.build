core_sources += files(
  'absent.c',
  'bmp/bmp-write.c',
  'bmp/bmp.c',
  'boxes.c',
  'codec-private.c',
  'codec.c',
  'deflate.c',
  'encoding.c',
  'gif.c',
  'heif/heif-items.c',
  'heif/heif-plain.c',
  'heif/heif-survey.c',
  'jpeg/jpeg-errors.c',
  'jpeg/jpeg-metadata.c',
  'jpeg/jpeg-segments.c',
  'jpeg/jpeg-trailer.c',
  'jpeg/jpeg-write.c',
  'jpeg/jpeg.c',
  'library.c',
  'metadata/embedded.c',
  'metadata/exif-export.c',
  'metadata/exif.c',
  'metadata/ifd.c',
  'metadata/iptc.c',
  'metadata/photoshop.c',
  'metadata/xmp-read.c',
  'metadata/xmp-rules.c',
  'metadata/xmp.c',
  'netpbm/netpbm-header.c',
  'netpbm/netpbm-write.c',
  'netpbm/netpbm.c',
  'palette.c',
  'png/png-chunks.c',
  'png/png-colour.c',
  'png/png-header.c',
  'png/png-pixels.c',
  'png/png-text.c',
  'png/png.c',
  'raw/raw-tags.c',
  'reader.c',
  'signature.c',
  'strips.c',
  'tiff/tiff-fax.c',
  'tiff/tiff-file.c',
  'tiff/tiff-layout.c',
  'tiff/tiff-pixels.c',
  'tiff/tiff-survey.c',
  'tiff/tiff-write.c',
  'tiff/tiff.c',
  'webp.c',
)

# These libraries are not linked, but loaded on first need: see library.h.
codec_args = []
codec_headers = []
foreach name, codec : {
  'heif': ['libheif', '>= 1.15', files('heif/heif-library.c', 'heif/heif-write.c', 'heif/heif.c')],
  'jxl': ['libjxl', '>= 0.7', files('jxl/jxl-boxes.c', 'jxl/jxl-colour.c', 'jxl/jxl-library.c', 'jxl/jxl-write.c', 'jxl/jxl.c')],
  'raw': ['libraw_r', '>= 0.20', files('raw/raw.c')],
}
  found = dependency(codec[0], version: codec[1], required: get_option(name), include_type: 'system')
  if found.found()
    codec_args += '-DKL_HAVE_' + name.to_upper()
    codec_headers += found.partial_dependency(compile_args: true, includes: true)
    core_sources += codec[2]
  endif
endforeach
