"""The contract between the engine and a learner, and the learners that every install has."""
