i18n.gettext('kernlens', preset: 'glib')
