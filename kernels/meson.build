kernel_resources = gnome.compile_resources('kernel-resources', 'kernels.gresource.xml',
  c_name: 'kl_kernels',
)
