import app

app.add_note("on import")
