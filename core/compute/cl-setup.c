#include "compute/cl-setup.h"

#include "compute/driver-pulse.h"

#include <dlfcn.h>
#include <glib/gi18n-lib.h>
#include <unistd.h>

#define DISPLAY_CLASS "0x03"

typedef struct {
    guint id; /* on the PCI bus, and also in OpenCL */
    const char *name;
    const char *library; /* part of the name of its own driver */
    const char *packages;
    const char *mesa_driver; /* its name for RUSTICL_ENABLE */
} Vendor;

static const Vendor vendors[] = {
    { 0x10de, "NVIDIA", "nvidia", "nvidia-driver, nvidia-opencl-icd" },
    { 0x1002, "AMD", "amdocl", N_("mesa-opencl-icd 23.1 or later, as in Debian 13; or AMD’s ROCm"),
      "radeonsi" },
    { 0x8086, "Intel", "igdrcl", N_("intel-opencl-icd, or on Debian 13 mesa-opencl-icd"), "iris" },
};

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The paths in @folder whose names match @pattern, in order. */
static GPtrArray *list_folder(const char *folder, const char *pattern)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
        if (g_pattern_match_simple(pattern, name))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    }
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

/* The file @name in @folder, or for NULL @folder itself; empty if it cannot be read. */
static char *read_line(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, NULL))
        return g_strdup("");
    if (g_str_has_suffix(text, "\n"))
        text[strlen(text) - 1] = '\0';
    return text;
}

/* ---- Drivers ---- */

static char *load_problem(const char *library)
{
    if (!*library)
        return g_strdup(_("The file is empty or cannot be read"));
    if (strchr(library, '\r'))
        return g_strdup(_("The file has a Windows line end, which the OpenCL loader cannot read"));

    KL_IN_DRIVER(KL_DRIVER_STARTING);

    /* It stays loaded, as drivers are not made to be unloaded. */
    return dlopen(library, RTLD_LAZY) ? NULL : g_utf8_make_valid(dlerror(), -1);
}

/* Takes @library. */
static void add_driver(KlClSetup *self, const char *file, char *library, gboolean try_it)
{
    KlClDriver driver = { g_filename_display_name(file), g_strchomp(g_utf8_make_valid(library, -1)),
                          try_it ? load_problem(library) : NULL };

    g_array_append_val(self->drivers, driver);
    g_free(library);
}

/* Looks where the loader does: OCL_ICD_VENDORS may name a folder, an .icd file or a library. */
static void find_drivers(KlClSetup *self, const char *root, gboolean try_them)
{
    const char *chosen = g_getenv("OCL_ICD_VENDORS");
    g_autofree char *usual = g_build_filename(root, "etc/OpenCL/vendors", NULL);
    const char *place = chosen && *chosen ? chosen : usual;

    if (place == usual || g_file_test(place, G_FILE_TEST_IS_DIR)) {
        g_autoptr(GPtrArray) files = list_folder(place, "*.icd");

        for (guint i = 0; i < files->len; i++)
            add_driver(self, files->pdata[i], read_line(files->pdata[i], NULL), try_them);
    } else if (g_str_has_suffix(place, ".icd")) {
        g_autofree char *file =
            strchr(place, '/') ? g_strdup(place) : g_build_filename(usual, place, NULL);

        add_driver(self, file, read_line(file, NULL), try_them);
    } else {
        add_driver(self, "OCL_ICD_VENDORS", g_strdup(place), try_them);
    }
}

static gboolean has_driver(const KlClSetup *self, const char *part)
{
    for (guint i = 0; i < self->drivers->len; i++) {
        const KlClDriver *driver = &g_array_index(self->drivers, KlClDriver, i);

        if (!driver->problem && strstr(driver->library, part))
            return TRUE;
    }
    return FALSE;
}

/* ---- Advice ---- */

#define advise(self, ...) g_ptr_array_add((self)->advice, g_strdup_printf(__VA_ARGS__))

static void advise_on_drivers(KlClSetup *self)
{
    for (guint i = 0; i < self->drivers->len; i++) {
        const KlClDriver *driver = &g_array_index(self->drivers, KlClDriver, i);

        if (driver->problem)
            advise(self,
                   /* Translators: a file, and the system's reason. */
                   _("The driver named in %s cannot be loaded (%s). Install it again, or remove "
                     "that entry."),
                   driver->file, driver->problem);
    }
}

static gboolean has_gpu_of(const GArray *devices, const Vendor *vendor)
{
    for (guint i = 0; i < devices->len; i++) {
        const KlClDevice *device = &g_array_index(devices, KlClDevice, i);

        if (device->is_gpu && device->vendor_id == vendor->id)
            return TRUE;
    }
    return FALSE;
}

/* For a GPU that OpenCL does not list. @card is its folder in sysfs. */
static void advise_on_card(KlClSetup *self, const Vendor *vendor, const char *card)
{
    g_autofree char *address = g_path_get_basename(card);
    g_autofree char *link = g_build_filename(card, "driver", NULL);
    g_autofree char *module = g_file_read_link(link, NULL);
    gboolean has_rusticl = vendor->mesa_driver && has_driver(self, "Rusticl");
    const char *enabled = g_getenv("RUSTICL_ENABLE");

    if (!module || g_str_has_suffix(module, "/nouveau"))
        advise(self,
               /* Translators: a maker, a PCI address, and the names of packages. */
               _("The %s GPU at %s has no kernel driver that can compute. Install one and its "
                 "firmware, and restart. For OpenCL on Debian, install: %s."),
               vendor->name, address, _(vendor->packages));
    else if (has_rusticl && !(enabled && strstr(enabled, vendor->mesa_driver)))
        advise(self,
               _("The %s GPU at %s may work with Mesa’s Rusticl, but your RUSTICL_ENABLE lacks %s. "
                 "Unset that variable."),
               vendor->name, address, vendor->mesa_driver);
    else if (has_rusticl && !has_driver(self, vendor->library))
        advise(self, _("Mesa’s Rusticl does not list the %s GPU at %s. On Debian, install: %s."),
               vendor->name, address, _(vendor->packages));
    else if (has_driver(self, vendor->library))
        advise(self,
               _("The %s GPU at %s has an OpenCL driver, which does not list it. The driver may be "
                 "too old or too new for it. After an update, restart the computer."),
               vendor->name, address);
    else
        advise(self, _("The %s GPU at %s has no OpenCL driver. On Debian, install: %s."),
               vendor->name, address, _(vendor->packages));
}

/* Returns how many GPUs it had advice for. */
static int advise_on_cards(KlClSetup *self, const char *root, const GArray *devices)
{
    g_autofree char *bus = g_build_filename(root, "sys/bus/pci/devices", NULL);
    g_autoptr(GPtrArray) cards = list_folder(bus, "*");
    int count = 0;

    for (guint i = 0; i < cards->len; i++) {
        g_autofree char *class = read_line(cards->pdata[i], "class");
        g_autofree char *id = read_line(cards->pdata[i], "vendor");

        for (const Vendor *vendor = vendors; vendor < vendors + G_N_ELEMENTS(vendors); vendor++) {
            if (!g_str_has_prefix(class, DISPLAY_CLASS) ||
                g_ascii_strtoull(id, NULL, 16) != vendor->id || has_gpu_of(devices, vendor))
                continue;
            advise_on_card(self, vendor, cards->pdata[i]);
            count++;
        }
    }
    return count;
}

static void advise_on_access(KlClSetup *self, const char *root, const char *folder,
                             const char *pattern)
{
    g_autofree char *path = g_build_filename(root, folder, NULL);
    g_autoptr(GPtrArray) nodes = list_folder(path, pattern);

    for (guint i = 0; i < nodes->len; i++) {
        if (access(nodes->pdata[i], R_OK | W_OK) != 0)
            advise(self,
                   _("You are not allowed to use %s. Join the group that owns it, usually “render” "
                     "or “video”, and log in again."),
                   (char *)nodes->pdata[i]);
    }
}

/* A GPU that is not on the PCI bus, as on most ARM computers, shows only by its render node. */
static gboolean advise_on_render_node(KlClSetup *self, const char *root)
{
    g_autofree char *folder = g_build_filename(root, "dev/dri", NULL);
    g_autoptr(GPtrArray) nodes = list_folder(folder, "renderD*");

    if (nodes->len > 0)
        advise(self,
               _("No OpenCL driver lists the GPU at %s. Try Mesa’s (mesa-opencl-icd on Debian), "
                 "in as new a version as you can get."),
               (char *)nodes->pdata[0]);
    return nodes->len > 0;
}

static void advise_on_gpus(KlClSetup *self, const char *root, const GArray *devices)
{
    gboolean has_gpu = devices->len > 0 && g_array_index(devices, KlClDevice, 0).is_gpu;
    int unused_cards = advise_on_cards(self, root, devices);

    if (has_gpu && unused_cards == 0)
        return;
    advise_on_access(self, root, "dev/dri", "renderD*");
    advise_on_access(self, root, "dev", "kfd");
    advise_on_access(self, root, "dev", "nvidiactl");
    if (unused_cards == 0 && !advise_on_render_node(self, root))
        advise(self, "%s", kl_cl_install_advice(devices->len > 0));
}

static void clear_driver(void *data)
{
    KlClDriver *driver = data;

    g_free(driver->file);
    g_free(driver->library);
    g_free(driver->problem);
}

KlClSetup *kl_cl_setup_examine(const char *root, const GArray *devices)
{
    KlClSetup *self = g_new(KlClSetup, 1);

    self->drivers = g_array_new(FALSE, FALSE, sizeof(KlClDriver));
    self->advice = g_ptr_array_new_with_free_func(g_free);
    g_array_set_clear_func(self->drivers, clear_driver);
    find_drivers(self, root, devices != NULL);
    advise_on_drivers(self);
    if (devices)
        advise_on_gpus(self, root, devices);
    else if (self->drivers->len > 1)
        advise(self, _("To find the driver at fault, set OCL_ICD_VENDORS to each of the files in "
                       "turn. Then update or remove it, or leave that set to one that works."));
    else
        advise(self, _("Update the driver or install it again, and restart the computer."));
    return self;
}

void kl_cl_setup_free(KlClSetup *self)
{
    g_array_unref(self->drivers);
    g_ptr_array_unref(self->advice);
    g_free(self);
}
