"""A MkDocs hook that lays the site out like the repository, so that links work in both."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
PUBLISHED = "README.md CHANGELOG.md LICENSE docs/**/* proofs/**/* instances/**/* tests/**/*.py"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    theme = [file for file in files if file.src_dir != config.docs_dir]
    paths = sorted(path for pattern in PUBLISHED.split() for path in ROOT.glob(pattern))
    names = [x.relative_to(ROOT).as_posix() for x in paths if x.is_file() and x.suffix != ".pyc"]
    own = [File(name, str(ROOT), config.site_dir, config.use_directory_urls) for name in names]
    return Files(theme + own)
