/* Short ways to declare the signals and properties of a class, and to follow them. */
#pragma once

#include <glib-object.h>

/* Declares a signal of @type with at most one argument; G_TYPE_NONE for none. */
guint kl_signal_new(GType type, const char *name, GType argument);

/* Declares a read-only property that is the field at @offset_bytes of an instance: a boolean, an
 * int, a double, a string or an object. With G_TYPE_POINTER it is the address of the field. The
 * class can have no other kind of property. */
void kl_property_new(void *class, const char *name, GType type, gsize offset_bytes);

/* Calls @method(@follower, arguments...) on each @signal of @source, while both exist. */
#define kl_follow(source, signal, method, follower)                                                \
    g_signal_connect_object(source, signal, G_CALLBACK(method), follower, G_CONNECT_SWAPPED)
