#include "cli/resume.h"

#include <sys/stat.h>

/* A result replaces the old file in one step, so a name leads to another inode once it is whole. */
static ino_t inode_of(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 ? status.st_ino : 0;
}

GArray *kl_resume_note(char *const *outputs)
{
    GArray *notes = g_array_new(FALSE, FALSE, sizeof(ino_t));

    for (; *outputs; outputs++)
        g_array_append_vals(notes, &(ino_t){ inode_of(*outputs) }, 1);
    return notes;
}

void kl_resume_skip_written(const GArray *notes, char **inputs, char **outputs)
{
    guint left = 0;

    for (guint i = 0; i < notes->len; i++) {
        if (inode_of(outputs[i]) == g_array_index(notes, ino_t, i)) {
            inputs[left] = inputs[i];
            outputs[left++] = outputs[i];
        } else {
            g_free(inputs[i]);
            g_free(outputs[i]);
        }
    }
    inputs[left] = outputs[left] = NULL;
}
