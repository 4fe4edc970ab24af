"""The lessons' scripts. `ccexact.lessons.script` describes their form. Importing one runs it."""
