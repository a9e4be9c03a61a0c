import note from 'blog-jobs';

export default () => note('module');
