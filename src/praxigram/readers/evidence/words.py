"""The words by which people name ids, clocks, events and responses, in their plain spelling."""

import re

_NUMBERED = r"(?:_?(?:id|no|nr|num|number|name|code|index|idx))?"
RUN = re.compile(
    rf"(?:run|case|observation|obs|session|recording|flight|sortie|game|match|episode|trace|simulation){_NUMBERED}"
)
PERSON = re.compile(
    "(?:operator|participant|subject|subj|sub|trainee|pilot|student|player|user|person|worker|learner"
    f"|driver|patient|respondent|candidate|pid|ppt){_NUMBERED}"
)
AGENT = re.compile(rf"(?:agent|model|algorithm){_NUMBERED}")
TRIAL = re.compile(rf"(?:trial|attempt|try){_NUMBERED}")
TASK = re.compile(rf"(?:task|mission|scenario|level){_NUMBERED}")
OCCASION = re.compile(rf"(?:day|week|month|visit|date|occasion|wave)s?{_NUMBERED}")
TRIAL_COUNTER = re.compile(r".*this_(?:trial_|rep_)?n|trial_index")
GAZE_COUNTER = re.compile(r"(?:current_)?(?:fix|fixation|sac|saccade)_(?:index|idx|id)")
RT = re.compile(r"(?:.*_)?(?:rt|(?:reaction|response)_?time)(?:_(?:ms|msec|s|sec))?")
TOTAL = re.compile(r"(?:.*_)?(?:cumulative|cum)(?:_.*)?")
LATENCY = re.compile(r"(?:.*_)?latency(?:_(?:ms|msec|s|sec))?")
CORRECT = re.compile(r"(?:.*_)?(?:correct|corr|acc|accuracy|error|hit)")
SHOWN = re.compile(r"stimulus|stim|response|resp|key_press|.*_keys")
TIME_WORDS = {
    *("time", "timestamp", "ts", "t", "onset", "elapsed", "clock", "datetime", "logtime", "met"),
    *("seconds", "secs", "ms", "millis", "zeit", "zeitstempel", "temps", "tiempo", "tempo", "tijd"),
}
TICK_WORDS = {"frame", "tick", "timestep"}
LENGTH_WORDS = {
    *(
        "reaction",
        "response",
        "rt",
        "total",
        "mean",
        "avg",
        "average",
        "median",
        "completion",
        "to",
    ),
    *("duration", "taken", "spent", "on", "in", "per", "limit", "best", "offset", "zone", "rate"),
}
STARTS, STOPS = (
    {"start", "begin", "onset", "started"},
    {"stop", "end", "offset", "ended", "finish"},
)
CLOCK_WORDS = TIME_WORDS | TICK_WORDS | STARTS | STOPS
MARKED_START = {"start", "begin", "onset", "started"}
MARKED_STOP = {"stop", "end", "offset", "stopped", "ended", "complete", "completed"}
LABEL_WORDS = {
    *("event", "events", "behavior", "behaviour", "action", "verb", "command", "message", "msg"),
    *("key", "button", "marker", "trigger", "gesture", "step"),
    *("ereignis", "aktion", "evento", "événement", "evenement"),
}
WEAK_LABEL_WORDS = {"label", "activity", "type", "kind", "name", "state", "code", "description"}
AXES = ({"x", "y"}, {"lat", "lon"}, {"lat", "long"}, {"latitude", "longitude"})
