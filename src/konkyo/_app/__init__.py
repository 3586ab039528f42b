"""The marking app: forms, routes and pages. It holds no SQL, no model and no rule of marking."""
