/* File choosers. */
#pragma once

#include <gtk/gtk.h>

/* One that shows images, in the folder of @beside, which may be NULL. */
GtkFileChooserNative *kl_chooser_for_images(GtkWindow *parent, const char *title, GFile *beside);

/* These make @chooser show only that kind of file. @extensions ends with NULL. */
void kl_chooser_filter(GtkFileChooserNative *chooser, const char *name,
                       const char *const *extensions);
void kl_chooser_filter_recipes(GtkFileChooserNative *chooser);

/* Shows @chooser, which it takes. Calls @chosen unless the user cancels or its parent has gone. */
void kl_chooser_run(GtkFileChooserNative *chooser, void (*chosen)(GFile *file, void *data),
                    void *data);

/* The same for one or more files, as an array of GFile. */
void kl_chooser_run_for_many(GtkFileChooserNative *chooser,
                             void (*chosen)(const GPtrArray *files, void *data), void *data);
