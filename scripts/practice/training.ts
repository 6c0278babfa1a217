// What `sead traces` is given.
import { trainingLessons } from './lessons.js';

export default trainingLessons(Number(process.env.PAIRS ?? 30_000));
