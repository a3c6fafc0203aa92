/* The advice of `kernlens-cli devices`, on made-up computers. */
#include "compute/cl-setup.h"
#include "support.h"

#include <glib/gstdio.h>
#include <unistd.h>

#define CARD "sys/bus/pci/devices/0000:01:00.0/"
#define NOBODY 65534

typedef struct {
    const char *name;
    const char *vendor, *module; /* of the graphics card, if there is one */
    const char *library;         /* of the one .icd file, if there is one */
    const char *words;           /* of the only advice; NULL if there must be none */
    const char *rusticl_enable;
    guint working_vendor;
    gboolean has_render_node, library_is_missing;
} Computer;

static const Computer computers[] = {
    { "bare", .words = "No OpenCL device was found" },
    { "all-is-well", "0x10de", "nvidia", "libnvidia-opencl.so", .working_vendor = 0x10de },
    { "no-module", "0x1002", .words = "AMD GPU at 0000:01:00.0 has no kernel driver" },
    { "nouveau", "0x10de", "nouveau", .words = "no kernel driver that can compute" },
    { "no-driver", "0x8086", "i915", .words = "On Debian, install: intel-opencl-icd" },
    { "second-card", "0x10de", "nvidia", "libigdrcl.so", "NVIDIA GPU at 0000:01:00.0 has no OpenCL",
      .working_vendor = 0x8086 },
    { "driver-lists-nothing", "0x10de", "nvidia", "libnvidia-opencl.so", "does not list it" },
    { "rusticl-is-off", "0x1002", "amdgpu", "libRusticlOpenCL.so",
      "RUSTICL_ENABLE lacks radeonsi" },
    { "rusticl-is-on", "0x1002", "amdgpu", "libRusticlOpenCL.so", "mesa-opencl-icd 23.1 or later",
      "radeonsi" },
    { "virtual-display", "0x1234", "bochs", .words = "No OpenCL device was found" },
    { "not-on-pci", .words = "dev/dri/renderD128. Try Mesa", .has_render_node = TRUE },
    { "library-is-missing", .library = "libgone.so", .words = "libgone.so: cannot open",
      .working_vendor = 1, .library_is_missing = TRUE },
};

static char *root; /* of the made-up computer */

static void begin_computer(void)
{
    root = g_dir_make_tmp("kernlens-XXXXXX", NULL);
    g_chmod(root, 0755);
}

static void end_computer(void)
{
    test_remove_folder(root);
    g_clear_pointer(&root, g_free);
}

/* Free with g_free(). */
static char *path_of(const char *name)
{
    char *path = g_build_filename(root, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);

    g_mkdir_with_parents(folder, 0755);
    return path;
}

static void write_line(const char *name, const char *text)
{
    g_autofree char *path = path_of(name);
    g_autofree char *line = g_strconcat(text, "\n", NULL);

    g_assert_true(g_file_set_contents_full(path, line, -1, 0, 0644, NULL));
}

static void make_link(const char *name, const char *target)
{
    g_autofree char *path = path_of(name);

    g_assert_cmpint(symlink(target, path), ==, 0);
}

static char *advice_for(guint working_vendor, guint *count)
{
    g_autoptr(GArray) devices = g_array_new(FALSE, FALSE, sizeof(KlClDevice));

    if (working_vendor)
        g_array_append_vals(devices, &(KlClDevice){ .is_gpu = TRUE, .vendor_id = working_vendor },
                            1);

    g_autoptr(KlClSetup) setup = kl_cl_setup_examine(root, devices);

    *count = setup->advice->len;
    return *count > 0 ? g_strdup(setup->advice->pdata[0]) : NULL;
}

static void test_computer(const void *data)
{
    const Computer *computer = data;
    guint count = 0;

    begin_computer();
    g_setenv("RUSTICL_ENABLE", computer->rusticl_enable ? computer->rusticl_enable : "", TRUE);
    if (computer->vendor) {
        write_line(CARD "class", "0x030000");
        write_line(CARD "vendor", computer->vendor);
    }
    if (computer->module) {
        g_autofree char *target = g_strconcat("../../drivers/", computer->module, NULL);

        make_link(CARD "driver", target);
    }
    if (computer->library) {
        g_autofree char *built = g_test_build_filename(G_TEST_BUILT, "libfaulty-icd.so", NULL);
        g_autofree char *any_library = g_canonicalize_filename(built, NULL);
        g_autofree char *path = path_of(computer->library);

        write_line("etc/OpenCL/vendors/a.icd", path);
        if (!computer->library_is_missing)
            make_link(computer->library, any_library);
    }
    if (computer->has_render_node)
        write_line("dev/dri/renderD128", "");

    g_autofree char *advice = advice_for(computer->working_vendor, &count);

    g_assert_cmpint(count, ==, computer->words != NULL);
    if (advice)
        test_assert_contains(advice, computer->words);
    end_computer();
}

static void test_no_permission(void)
{
    begin_computer();

    g_autofree char *node = path_of("dev/dri/renderD128");
    gboolean is_root = getuid() == 0;
    guint count = 0;

    write_line("dev/dri/renderD128", "");
    g_chmod(node, 0);
    /* Permission goes by the real user, while the effective one may still read the folders. */
    g_assert_true(!is_root || setreuid(NOBODY, 0) == 0);

    g_autofree char *advice = advice_for(0, &count);

    g_assert_true(!is_root || setreuid(0, 0) == 0);
    g_assert_true(g_pattern_match_simple("You are not allowed to use *renderD128.*", advice));
    end_computer();
}

int main(int argc, char **argv)
{
    test_init(&argc, &argv);
    g_unsetenv("OCL_ICD_VENDORS");
    for (guint i = 0; i < G_N_ELEMENTS(computers); i++) {
        g_autofree char *path = g_strconcat("/advice/", computers[i].name, NULL);

        g_test_add_data_func(path, &computers[i], test_computer);
    }
    g_test_add_func("/advice/no-permission", test_no_permission);
    return g_test_run();
}
