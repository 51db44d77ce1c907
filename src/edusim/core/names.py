"""The table of built-in names. Each is imported only when it is used."""

BUILT_IN: dict[str, dict[str, str]] = {
    "world": {
        "course": "edusim.effects.worlds.course:Course",
        "gradebook": "edusim.gradebooks.world:Gradebook",
        "two-activities": "edusim.effects.worlds.activities:TwoActivities",
        "team-activities": "edusim.effects.worlds.activities:TeamActivities",
        "skill-builder": "edusim.effects.worlds.skill_builder:SkillBuilder",
        "drill": "edusim.drills.world:Drill",
        "drill-trial": "edusim.drills.world:DrillTrial",
        "semester": "edusim.forecasts.worlds.semester:Semester",
        "forecast-trial": "edusim.forecasts.worlds.trial:ForecastTrial",
        "two-rates": "edusim.forecasts.worlds.trial:TwoRates",
    },
    "estimator": {
        "raw": "edusim.effects.estimators.unadjusted:Raw",
        "gain": "edusim.effects.estimators.unadjusted:Gain",
        "rank": "edusim.effects.estimators.rank:Rank",
        "ancova": "edusim.effects.estimators.regression:Ancova",
        "lin": "edusim.effects.estimators.regression:Lin",
        "added-value": "edusim.effects.estimators.added_value:AddedValue",
        "added-value-corrected": "edusim.effects.estimators.added_value:CorrectedAddedValue",
        "ancova-reliability": "edusim.effects.estimators.reliability:AncovaReliability",
        "aipw": "edusim.effects.estimators.aipw:Aipw",
        "preference": "edusim.effects.estimators.designs:Preference",
        "top": "edusim.effects.estimators.designs:Top",
        "dose": "edusim.effects.estimators.designs:Dose",
        "rebar": "edusim.effects.estimators.remnant:Rebar",
        "reloop": "edusim.effects.estimators.remnant:Reloop",
        "reloop-plus": "edusim.effects.estimators.remnant:ReloopPlus",
        "matching": "edusim.effects.estimators.matching:Matching",
        "rebar-matched": "edusim.effects.estimators.matching:RebarMatched",
        "pooled": "edusim.effects.estimators.pooled:Pooled",
        "barnard": "edusim.effects.estimators.exact:Barnard",
        "fisher": "edusim.effects.estimators.exact:Fisher",
        "as-treated": "edusim.effects.estimators.uptake:AsTreated",
        "complier": "edusim.effects.estimators.uptake:Complier",
        "best-outcome": "edusim.effects.estimators.forking:BestOutcome",
    },
    "predictor": {
        "linear": "edusim.predictors.linear:Linear",
        "ridge": "edusim.predictors.linear:Ridge",
        "forest": "edusim.predictors.scikit:Forest",
        "gplearn": "edusim.predictors.symbolic.genetic:Gplearn",
        "symbolic": "edusim.predictors.symbolic.predictor:Symbolic",
        "tree": "edusim.predictors.scikit:Tree",
        "bdtr-sp": "edusim.predictors.scikit:BoostedTrees",
        "naive-bayes": "edusim.forecasts.classifiers:NaiveBayes",
        "two-stage": "edusim.forecasts.classifiers:TwoStage",
    },
    "policy": {
        "uniform": "edusim.drills.policies.simple:Uniform",
        "easy-first": "edusim.drills.policies.simple:EasyFirst",
        "max-information": "edusim.drills.policies.simple:MaxInformation",
        "target": "edusim.drills.policies.simple:Target",
        "hedge": "edusim.drills.policies.simple:Hedge",
        "tutor-web": "edusim.drills.policies.tutorweb:TutorWeb",
    },
    "learning": {
        "none": "edusim.drills.learning:NoLearning",
        "flat": "edusim.drills.learning:Flat",
        "challenge": "edusim.drills.learning:Challenge",
        "peaked": "edusim.drills.learning:Peaked",
        "success": "edusim.drills.learning:Success",
        "bkt": "edusim.drills.learning:Bkt",
        "tutor-web": "edusim.drills.learning:TutorWebLearning",
    },
    "grading": {
        "all": "edusim.drills.grading:AllAnswers",
        "first": "edusim.drills.grading:First",
        "last": "edusim.drills.grading:Last",
        "last-half": "edusim.drills.grading:LastHalf",
        "tapered": "edusim.drills.grading:Tapered",
        "tutor-web": "edusim.drills.grading:TutorWebGrading",
    },
    "task": {
        "effect": "edusim.effects.task:EffectTask",
        "drill": "edusim.drills.task:DrillTask",
        "forecast": "edusim.forecasts.task:ForecastTask",
    },
}

FUNCTION_ARGUMENTS = {"estimator": ["cohort", "rng"], "policy": ["state", "rng"]}
"""The roles that a plain function can fill, with what it is given."""

FUNCTION_SETTINGS = {"policy": {"grading": "tutor-web"}}
"""Components that go with such a function and are not passed to it: their roles and defaults."""

SCIKIT_ADAPTER = "edusim.predictors.scikit:Scikit"
"""What turns any scikit-learn regressor into a predictor."""
