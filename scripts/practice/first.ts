// What `sead traces` is given for the first stage of training.
import { trainingLessons } from './lessons.js';

export default trainingLessons(30_000);
