/* What the commands of kernlens-cli share. */
#pragma once

#include "recipe/recipe.h"

#include <json-glib/json-glib.h>

enum {
    KL_EXIT_OK = 0,
    KL_EXIT_FAILED = 1, /* a file, filter or device failed */
    KL_EXIT_USAGE = 2,
};

typedef struct {
    const char *name;
    const char *arguments, *summary, *examples; /* untranslated */
    /* @argv starts with the command's name, and stays the caller's. Returns the exit status. */
    int (*run)(char ***argv);
} KlCommand;

extern const KlCommand kl_command_apply, kl_command_bench, kl_command_classify, kl_command_filters,
    kl_command_devices, kl_command_check, kl_command_infer;

/* Takes the options out of @argv, and leaves the name and the other arguments. Exits for --help. */
gboolean kl_cli_parse(const KlCommand *command, const GOptionEntry *entries, char ***argv,
                      GError **error);

/* The same with -f, --mask and --blend, whose words go to @filters; see recipe/arguments.h. */
gboolean kl_cli_parse_with_filters(const KlCommand *command, const GOptionEntry *entries,
                                   char ***argv, GStrv *filters, GError **error);

/* Prints a line to standard error, after the program's name. */
void kl_cli_say(const char *message);

/* The same, after the name of the file at @path. */
void kl_cli_say_of(const char *path, const char *message);

/* Says @error, and returns the exit status for it. */
int kl_cli_fail(const GError *error);

/* The look or recipe file @name, which may be NULL, and then the words of @filters. A recipe may
 * come from anyone, so the native code that it names runs only with @allow_native. */
KlRecipe *kl_cli_load_recipe(const char *name, char *const *filters, gboolean allow_native,
                             GError **error);

/* kl_settle_recipe(), which says what it has chosen. */
void kl_cli_settle(KlRecipe *recipe, KlImage *source, char *const *paths);

/* Prints the finished @json to standard output. */
void kl_cli_print_json(JsonBuilder *json);

void kl_json_add_string(JsonBuilder *json, const char *name, const char *value);
void kl_json_add_int(JsonBuilder *json, const char *name, gint64 value);
void kl_json_add_boolean(JsonBuilder *json, const char *name, gboolean value);
/* NAN becomes null. */
void kl_json_add_number(JsonBuilder *json, const char *name, double value);

/* Options that several commands have. */
#define KL_OPTION_RECIPE(path)                                                                     \
    {                                                                                              \
        "recipe", 'r', 0, G_OPTION_ARG_FILENAME, path,                                             \
            N_("Start with the filters of a look or a recipe file"), N_("NAME")                    \
    }
#define KL_OPTION_ALLOW_NATIVE(flag)                                                               \
    {                                                                                              \
        "allow-native", 0, 0, G_OPTION_ARG_NONE, flag,                                             \
            N_("Run the OpenCL filters that the recipe names, which are native code"), NULL        \
    }
#define KL_OPTION_BACKEND(name)                                                                    \
    {                                                                                              \
        "backend", 'b', 0, G_OPTION_ARG_STRING, name,                                              \
            N_("auto (the default), reference, cpu, opencl or opencl:N"), N_("BACKEND")            \
    }
#define KL_OPTION_JSON(flag)                                                                       \
    {                                                                                              \
        "json", 0, 0, G_OPTION_ARG_NONE, flag, N_("Print JSON"), NULL                              \
    }
