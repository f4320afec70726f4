"""Run one of `JOBS`."""

import sys

from yinma.warm_up import engine, models, text

if __name__ == "__main__":
    {
        "models": models.run,
        "narrow": engine.run_narrow,
        "wide": engine.run_wide,
        "segmenters": text.run_segmenters,
        "taggers": text.run_taggers,
    }[sys.argv[1]]()
