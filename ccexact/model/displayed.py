"""A short table as the `repr` of problems and answers. A check never loads `display`."""


class Displayed:
    def facts(self) -> list[tuple[str, object]]:
        """The names and values that it shows. Those that are None do not apply."""
        raise NotImplementedError

    def __repr__(self) -> str:
        from ccexact.model.display import short_text

        return short_text(type(self).__name__, self.facts())

    def _repr_html_(self) -> str:
        from ccexact.model.display import short_html

        return short_html(self.facts())
