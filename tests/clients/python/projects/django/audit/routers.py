class Router:
    def db_for_read(self, model, **hints):
        return "audit" if model._meta.app_label == "audit" else None

    db_for_write = db_for_read

    def allow_migrate(self, alias, app_label, **hints):
        return (alias == "audit") == (app_label == "audit")
