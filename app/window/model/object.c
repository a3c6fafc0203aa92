#include "window/model/object.h"

guint kl_signal_new(GType type, const char *name, GType argument)
{
    return g_signal_newv(name, type, G_SIGNAL_RUN_LAST, NULL, NULL, NULL, NULL, G_TYPE_NONE,
                         argument != G_TYPE_NONE, &argument);
}

static void get_field(GObject *object, guint offset_bytes, GValue *value, GParamSpec *spec)
{
    void *field = G_STRUCT_MEMBER_P(object, offset_bytes);

    if (G_VALUE_HOLDS_BOOLEAN(value))
        g_value_set_boolean(value, *(gboolean *)field);
    else if (G_VALUE_HOLDS_INT(value))
        g_value_set_int(value, *(int *)field);
    else if (G_VALUE_HOLDS_DOUBLE(value))
        g_value_set_double(value, *(double *)field);
    else if (G_VALUE_HOLDS_STRING(value))
        g_value_set_string(value, *(char **)field);
    else if (G_VALUE_HOLDS_OBJECT(value))
        g_value_set_object(value, *(GObject **)field);
    else
        g_value_set_pointer(value, field);
}

static GParamSpec *spec_new(const char *name, GType type)
{
    GParamFlags flags = G_PARAM_READABLE;

    if (type == G_TYPE_BOOLEAN)
        return g_param_spec_boolean(name, NULL, NULL, FALSE, flags);
    if (type == G_TYPE_INT)
        return g_param_spec_int(name, NULL, NULL, G_MININT, G_MAXINT, 0, flags);
    if (type == G_TYPE_DOUBLE)
        return g_param_spec_double(name, NULL, NULL, -G_MAXDOUBLE, G_MAXDOUBLE, 0, flags);
    if (type == G_TYPE_STRING)
        return g_param_spec_string(name, NULL, NULL, NULL, flags);
    if (type == G_TYPE_POINTER)
        return g_param_spec_pointer(name, NULL, NULL, flags);
    return g_param_spec_object(name, NULL, NULL, type, flags);
}

void kl_property_new(void *class, const char *name, GType type, gsize offset_bytes)
{
    G_OBJECT_CLASS(class)->get_property = get_field;
    g_object_class_install_property(class, (guint)offset_bytes, spec_new(name, type));
}
